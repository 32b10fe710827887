"""ACO's passes, one module or package each, and the table that orders them."""
