"""What each page is sent. Each module holds one document: its shape, and how it is read."""
