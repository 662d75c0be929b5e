"""All that knows the names and layouts of earlier releases. Only their data imports it."""
