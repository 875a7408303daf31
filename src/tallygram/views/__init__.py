"""What the report and the web app both show: tables and charts as HTML. No formula lives here."""
