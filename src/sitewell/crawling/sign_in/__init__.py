"""Signs in through a site's own form, and stays signed in."""
