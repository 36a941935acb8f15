"""Tic-tac-toe. Train it with: sparring train ppo --game=python:examples/tic_tac_toe.py:TicTacToe ..."""

from random import Random

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


class TicTacToe:
    num_seats = 2
    moves = range(1, 10)  # The squares, row by row.
    hidden_information = False

    def __init__(self, rng: Random) -> None:
        self.board: list[int | None] = [None] * 9  # The seat that holds each square.
        self.turn = 0
        self.winner: int | None = None

    def mover(self) -> int:
        return self.turn % 2

    def legal_moves(self) -> list[int]:
        return [move for move in self.moves if self.board[move - 1] is None]

    def play(self, move: int) -> None:
        board, seat = self.board, self.mover()
        board[move - 1] = seat
        if any(board[a] == board[b] == board[c] == seat for a, b, c in LINES):
            self.winner = seat
        self.turn += 1

    def is_over(self) -> bool:
        return self.winner is not None or self.turn == 9

    def scores(self) -> list[int]:
        if self.winner is None:
            return [0, 0]
        return [1, -1] if self.winner == 0 else [-1, 1]

    def observe(self, seat: int) -> list[bool]:
        """The seat's own squares, then the other's."""
        return [holder == side for side in (seat, 1 - seat) for holder in self.board]

    def render(self, seat: int) -> str:
        marks = [str(move) if each is None else "XO"[each] for move, each in enumerate(self.board, start=1)]
        return "\n".join(" ".join(marks[first : first + 3]) for first in (0, 3, 6))
