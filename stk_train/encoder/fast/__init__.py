"""Optional kernels and batch layouts. An encoder uses them only if they give the stock vectors."""
