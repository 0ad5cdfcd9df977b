"""Small parts that every package needs: errors, settings, safe text, files and processes."""
