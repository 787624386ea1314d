"""Search by meaning: the embedding models, and the vectors that they give for chunks."""
