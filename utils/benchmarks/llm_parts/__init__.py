"""The programs that the llm suite starts."""
