"""The limit on a matrix, and the words for faults of shape, that every target shares."""

MAX_CELLS = 4_000_000

BAD_SIZE = "a matrix must have from 1 to 4,000,000 cells"
UNLIKE_SHAPES = "these matrices must have the same shape"
NO_PRODUCT = "the left matrix must have as many columns as the right one has rows"
UNLIKE_HEIGHTS = "matrices side by side must have the same number of rows"
UNLIKE_WIDTHS = "matrices above each other must have the same number of columns"
NOT_SQUARE = "this matrix must be square"
NOT_A_VECTOR = "this matrix must have one row or one column"
NOT_ONE_CELL = "this matrix must have just one cell"
NOT_WHOLE = "an Integer[] must hold whole numbers"
OUTSIDE = "this index is outside the matrix, whose rows and columns count from 0"
SINGULAR = "this matrix is singular"
NOT_POSITIVE = "this matrix must be symmetric and positive definite"
NO_REAL_RESULT = "this calculation has no real result"
