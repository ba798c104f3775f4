"""The networks, as torch modules that take scaled RGB crops and give logits of `occupied`."""
