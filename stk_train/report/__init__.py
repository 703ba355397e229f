"""Results become words, pictures, a spreadsheet and a page."""
