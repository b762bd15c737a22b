"""Reading photographs, labels and tables; writing masks. No torch."""
