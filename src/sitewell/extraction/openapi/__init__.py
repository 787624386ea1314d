"""API references: OpenAPI and Swagger files, and the pages that show them."""
