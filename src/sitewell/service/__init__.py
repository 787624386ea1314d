"""What a server does, in no protocol's words: jobs, knowledge bases, sources and schedules."""
