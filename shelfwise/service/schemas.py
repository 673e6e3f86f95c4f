"""What the server takes and gives, and its limits."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_BODY_BYTES = 8 * 2**20
MAX_LISTINGS = 1_000
Text = Annotated[str, Field(max_length=100_000)]


class Request(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Listing(Request):
    title: Text | None = Field(examples=["Apple iPad Mini 3 16GB Wi-Fi Refurbished, Gold"])
    description: Text | None = None
    category: Text | None = Field(None, description="The listing's own path, joined by ' > ', if it has one.")


class Batch(Request):
    listings: list[Listing] = Field(max_length=MAX_LISTINGS)
    top_k: int = Field(0, ge=0, le=20, description="How many alternative categories to add.")
    floor: float = Field(0, ge=0, le=1, description="Stop each category at its deepest level that is this likely.")


class BrandQuery(Request):
    title: list[Text | None] = Field(max_length=MAX_LISTINGS)
    root_cat: list[Text | None] | None = None

    @model_validator(mode="after")
    def same_length(self) -> Self:
        if self.root_cat is not None and len(self.root_cat) != len(self.title):
            raise ValueError("root_cat must have one entry for each title")
        return self


class Span(BaseModel):
    label: str
    start: int = Field(description="An offset into the title as it was sent, in Unicode code points.")
    end: int
    value: str
    score: float | None = Field(description="Null where a rule found it.")


class Quantity(BaseModel):
    value: float
    unit: str | None
    base_value: float
    base_unit: str | None


class Alternative(BaseModel):
    category: str
    score: float


class Product(BaseModel):
    predicted_category: str | None
    predicted_category_score: float | None
    predicted_category_alternatives: list[Alternative] | None = None
    predicted_brand: str | None
    predicted_brand_score: float | None
    predicted_attributes: dict[str, str] | None
    predicted_quantities: dict[str, Quantity] | None
    predicted_summary: str | None
    predicted_spans: list[Span] | None


class Health(BaseModel):
    status: str
    model: str
    max_listings: int = MAX_LISTINGS
    max_body_bytes: int = MAX_BODY_BYTES
