"""Connect Four in the declared form, with nothing but its rules."""

from typing import Any

from sparring.api.rules import NOBODY, Count, Grid, Moves, Rules, Seat

ROWS, COLUMNS = 6, 7


class ConnectFour(Rules):
    """Drop a disc into a column. Four in a line win."""

    num_seats = 2
    moves = Moves(column=COLUMNS)
    symmetries = ("mirror",)
    score_range = (-1, 1)

    board = Grid(ROWS, COLUMNS, Seat())
    discs = Count(most=ROWS * COLUMNS)
    winner = Count(least=NOBODY, most=1, start=NOBODY)

    def mover(self) -> int:
        return self.discs % 2

    def legal_moves(self) -> list[Any]:
        return [column for column in range(COLUMNS) if self.board[0, column] == NOBODY]

    def play(self, column: int) -> None:
        seat = self.mover()
        row = max(each for each in range(ROWS) if self.board[each, column] == NOBODY)
        self.board[row, column] = seat
        self.discs += 1
        for down, right in (0, 1), (1, 0), (1, 1), (1, -1):
            if self.run(row, column, down, right) + self.run(row, column, -down, -right) >= 3:
                self.winner = seat

    def run(self, row: int, column: int, down: int, right: int) -> int:
        """How many discs like this one follow it in a direction."""
        count, r, c = 0, row + down, column + right
        while 0 <= r < ROWS and 0 <= c < COLUMNS and self.board[r, c] == self.board[row, column]:
            count, r, c = count + 1, r + down, c + right
        return count

    def is_over(self) -> bool:
        return self.winner != NOBODY or self.discs == ROWS * COLUMNS

    def scores(self) -> list[float]:
        return [0 if self.winner == NOBODY else 1 if self.winner == seat else -1 for seat in range(2)]
