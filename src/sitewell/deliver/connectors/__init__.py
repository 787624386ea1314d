"""The stores that Sitewell writes to: the settings of each, and how it is written."""
