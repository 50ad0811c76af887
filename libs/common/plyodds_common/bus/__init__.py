"""The bus that carries messages, in memory or on Kafka."""
