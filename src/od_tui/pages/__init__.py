"""HTML results: check them, read them as text, photograph them and serve them."""
