"""OpenDocument's text and slides. Its spreadsheets are read in `sheets`."""
