"""Rows of copies along curves: what is stored of them, where their copies go, and laying them."""
