// Written from messages.py by `python -m tests.web.declarations`. Do not edit it by hand.
declare namespace Api {
  interface Answers {
    state: OpeningState | ReadyState | null;
    card: Card;
    similar: Page;
    rows: Page;
    map: MapView;
    progress: ProgressView;
  }
  interface ClassFindings {
    share?: Estimate | null;
    precision?: Estimate | null;
    recall?: Estimate | null;
    code: number;
    name: string;
    labels: number;
  }
  interface ConfusedPair {
    actual: string;
    predicted: string;
    share: number;
  }
  interface Estimate {
    estimate: number;
    low: number;
    high: number;
  }
  interface NewGroup {
    share: number;
    row: number;
    rows: Array<number>;
  }
  interface Suspect {
    row: number;
    given: string;
    likely: string;
    doubt: number;
  }
  interface Verdict {
    accuracy: Estimate | null;
    estimate_kind: string | null;
    beats_majority: boolean | null;
    progress: Progress | null;
    headline: string;
    basis: string;
    warning: string | null;
    advice: Array<string>;
  }
  interface Field {
    name: string;
    kind: "picture" | "text" | "value";
    value: string;
  }
  interface RowsStep {
    action: "label" | "skip" | "clear";
    rows: Array<number>;
    asked: "suggested" | "audit" | "bulk" | "unticked" | "chosen";
    label?: string;
    unticked?: Array<number>;
  }
  interface ClassStep {
    action: "add" | "rename" | "delete";
    label?: string;
    former?: string;
  }
  interface UndoStep {
    action: "undo";
    target: string;
  }
  interface Envelope {
    id: string;
    table: string;
    made: number;
  }
  interface SelectionRequest {
    rows: Array<number>;
  }
  interface Guess {
    name: string;
    probability: number;
  }
  interface Card {
    row: number;
    asked: "suggested" | "audit" | "bulk" | "unticked" | "chosen";
    fields: Array<Field>;
    omitted: number;
    label: string | null;
    guesses: Array<Guess>;
    likely?: string | null;
  }
  interface Listing {
    cards: Array<Card>;
    total: number;
    proposed: string | null;
  }
  interface Page {
    cards: Array<Card>;
    total: number;
    proposed: string | null;
    page: number;
    more: boolean;
  }
  interface Selection {
    cards: Array<Card>;
    total: number;
    proposed: string | null;
    others: Array<number>;
  }
  interface Identity {
    name: string;
    store: string;
    file: string;
    table: string;
  }
  interface Opening {
    phase: "loading" | "failed";
    task?: string;
    done?: number;
    total?: number | null;
    failure?: string;
  }
  interface OpeningState {
    name: string;
    store: string;
    file: string;
    table: string;
    phase: "loading" | "failed";
    task?: string;
    done?: number;
    total?: number | null;
    failure?: string;
  }
  interface ClassColor {
    name: string;
    color: string;
  }
  interface PastStep {
    id: string;
    count: number;
    step: string;
    action: string;
    label: string | null;
    former: string | null;
    row: number | null;
    row_check: string | null;
    asked: string | null;
    preview?: string;
  }
  interface ReadyState {
    name: string;
    store: string;
    file: string;
    table: string;
    phase: "ready";
    stamp: string;
    rows: number;
    sampled: number;
    labeled: number;
    lost: number;
    removed: number;
    fitted: number;
    behind: boolean;
    failure: string | null;
    accuracy: Estimate | null;
    classes: Array<ClassColor>;
    queue: Array<Card>;
    history: Array<PastStep>;
  }
  interface CurvePoint {
    estimate: number;
    low: number;
    high: number;
    labels: number;
  }
  interface ShownSuspect {
    row: number;
    given: string;
    likely: string;
    doubt: number;
    preview: string | null;
  }
  interface ShownGroup {
    share: number;
    row: number;
    rows: Array<number>;
    preview: string;
  }
  interface ProgressView {
    accuracy: Estimate | null;
    estimate_kind: string | null;
    beats_majority: boolean | null;
    progress: Progress | null;
    headline: string;
    basis: string;
    warning: string | null;
    advice: Array<string>;
    classes: Array<ClassFindings>;
    confused: Array<ConfusedPair>;
    suspects: Array<ShownSuspect>;
    new_groups: Array<ShownGroup>;
    curve: Array<CurvePoint>;
  }
  interface MapClass {
    name: string;
    color: string | null;
    count: number;
    anchor: number | null;
  }
  interface MapView {
    rows: Array<number>;
    x: Array<number>;
    y: Array<number>;
    codes: Array<number>;
    labeled: Array<number>;
    axes: Array<string>;
    classes: Array<MapClass>;
  }
  interface Download {
    name: string;
  }
  interface Progress {
    last_labels: number;
    changed: number;
    next_labels: number;
    gain: number;
  }
}
