"""Reading tournaments from CSV files and spreadsheets."""
