"""The BLOG front end. One grammar reads the 0.10, classic and middle dialects."""
