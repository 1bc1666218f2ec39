"""The transformers backend. Only its worker processes import torch."""
