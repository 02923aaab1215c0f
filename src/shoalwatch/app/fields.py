"""The kinds of value that the page may send."""

from typing import Annotated

from pydantic import AfterValidator, Field

from shoalwatch.formats.dataset_builder import clean_name

Number = Annotated[float, Field(allow_inf_nan=False, ge=0, le=1e9)]
Point = tuple[Number, Number]
Four = Annotated[list[Number], Field(min_length=4, max_length=4)]
Text = Annotated[str, Field(max_length=200), AfterValidator(clean_name)]
Name = Annotated[Text, Field(min_length=1)]
Whole = Annotated[int, Field(ge=0, le=2**31)]
Tracks = Annotated[list[Whole], Field(min_length=1, max_length=5000)]
Typed = Annotated[str, Field(max_length=4096)]
"""An option or a path, as it was typed."""
