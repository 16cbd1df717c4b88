"""What was found and why: tables, figures, and one page that holds them."""
