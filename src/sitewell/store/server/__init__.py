"""What only a server stores: tenants, jobs, deliveries, sources and schedules."""
