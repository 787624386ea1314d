"""How Sitewell proves to a site who is asking."""
