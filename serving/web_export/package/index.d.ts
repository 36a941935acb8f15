type Move = string | number | (string | number)[];

/** A declared game's `state`, or any game's `observation`. README.md says what this bot needs. */
export interface Position {
  state?: Record<string, unknown> | number[];
  observation?: unknown;
  seat?: number;
  features?: ArrayLike<unknown>;
}

/** What a move leads to, for a bot that values positions. */
export interface Outcome extends Position {
  points?: number;
  isOver?: boolean;
  beforeChance?: boolean;
  probability?: number;
}

export interface Request extends Position {
  legalMoves?: Move[] | (Outcome & { move: Move; outcomes?: Outcome[] })[];
  legalMask?: ArrayLike<boolean | number>;
  moveFeatures?: number[][];
  memory?: number[];
}

export interface Answer {
  move: any;
  /** The move's place in `legalMoves`. */
  index?: number;
  value: number;
  probabilities?: any;
  [more: string]: any;
}

export interface Bot {
  move(request: Request, options?: { level?: number; greedy?: boolean; random?: () => number }): Promise<Answer>;
  /** The network alone, on flat typed arrays. */
  run(inputs: Record<string, ArrayLike<number>>): Record<string, ArrayLike<number>>;
  /** A declared game's encoder alone. */
  encode?: Bot["run"];
  inputs: Record<string, { shape: number[]; type: string }>;
}

export function load(urls?: { model?: URL | string; weights?: URL | string }): Promise<Bot>;
