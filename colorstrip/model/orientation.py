"""Quarter turns and reflections of a picture."""

from typing import Any, NamedTuple

from numpy.typing import NDArray


class Orientation(NamedTuple):
    """First the swap, then the two steps."""

    swap: bool = False
    row_step: int = 1
    column_step: int = 1

    def apply(self, picture: NDArray[Any]) -> NDArray[Any]:
        """A view of (rows, columns, ...)."""
        turned = picture.swapaxes(0, 1) if self.swap else picture
        return turned[:: self.row_step, :: self.column_step]

    def undo(self, picture: NDArray[Any]) -> NDArray[Any]:
        stepped = picture[:: self.row_step, :: self.column_step]
        return stepped.swapaxes(0, 1) if self.swap else stepped
