"""From the bytes of a page, a PDF or a book to its text."""
