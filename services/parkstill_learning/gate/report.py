"""What the gate says of one attempt at a student. It is stored, so a new field needs a default."""

from datetime import date
from typing import Self

from pydantic import BaseModel, Field

from parkstill_learning.labels.table import ClassName


class Agreement(BaseModel):
    labels: int = Field(0, description="The teacher's confident labels that it was checked on.")
    agreement: float | None = Field(None, description="On those, if it were made to choose.")
    wrong: float | None = Field(None, description="The share of those that it firmly contradicts.")
    unknown: float | None = Field(None, description="The share of those that it doubts.")


class Coverage(Agreement):
    confident_share: float = Field(description="Of the teacher's labels on all the days.")
    visible_share: float = Field(1, description="The share that the view check let through.")
    readable: float | None = Field(
        None, description="The share of all crops to which the student gives a status."
    )
    is_disputed: bool = Field(False, description="The student often contradicts the teacher here.")


class GateReport(BaseModel):
    passed: bool
    reason: str
    training_days: list[date] = []
    validation_days: list[date] = []
    unproven: ClassName | None = Field(
        None, description="A class seen too little to learn. The student is then the base student."
    )
    empty: Agreement = Agreement()
    occupied: Agreement = Agreement()
    agreement: float | None = Field(None, description="The mean of the proven classes.")
    previous_agreement: float | None = None
    confident_share: float | None = None
    by_hour: dict[int, Coverage] = {}
    by_space: dict[str, Coverage] = {}

    def shares(self) -> tuple[float | None, float | None]:
        """The shares wrong and unknown, of both classes' labels together."""
        classes = [each for each in (self.empty, self.occupied) if each.agreement is not None]
        if not (labels := sum(each.labels for each in classes)):
            return None, None
        wrong = unknown = 0.0
        for each in classes:
            # A student from before they could doubt was wrong wherever it did not agree.
            wrong += each.labels * (1 - (each.agreement or 0) if each.wrong is None else each.wrong)
            unknown += each.labels * (each.unknown or 0)
        return wrong / labels, unknown / labels

    def refused(self, reason: str) -> Self:
        return self.model_copy(update={"passed": False, "reason": reason})
