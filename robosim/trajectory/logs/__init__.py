"""The one reader of logged motion, from CSV files and arrays."""
