"""One module of cases per family of operators."""
