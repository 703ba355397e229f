"""Optional kernels and kinds of batching. An encoder uses them only if they give the stock vectors."""
