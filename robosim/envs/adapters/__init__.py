"""Vector environments in the forms that learning libraries take. Each module imports its library."""
