"""The network's geometry: it reads square tiles, and answers for each cell of a grid."""

PATCH = 14
TILE = 30 * PATCH
# Tiles overlap by at least this much, since a car at a tile's edge is half hidden.
OVERLAP = 4 * PATCH
CELL = PATCH // 2
# A cell's answer: the logits of a parked car and of an empty bay, then a shape. Its centre is
# counted from the cell, in units of its size, and its size from this one, in pixels.
CLASSES = 2
USUAL_SIZE = 56
