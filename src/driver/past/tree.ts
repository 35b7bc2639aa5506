interface TreeNode<Value> {
  value: Value;
  parent: TreeNode<Value> | undefined;
}

/** The records of a session that each name their parent. A rewind starts a new branch, and leaves the old one in the file. */
export class RecordTree<Value> {
  readonly #nodes = new Map<string, TreeNode<Value>>();
  #leaf: TreeNode<Value> | undefined;

  has(id: string): boolean {
    return this.#nodes.has(id);
  }

  /** `null` makes a root. A record whose parent is unknown, perhaps lost in a crash, follows the one before it. */
  add(id: string, parentId: unknown, value: Value): void {
    if (this.#nodes.has(id)) return;
    const parent = parentId === null ? undefined : (this.#nodes.get(parentId as string) ?? this.#leaf);
    this.#leaf = { value, parent };
    this.#nodes.set(id, this.#leaf);
  }

  /** Makes an earlier record, or with `null` none, the end of the conversation. */
  rewindTo(id: unknown): void {
    this.#leaf = id === null ? undefined : (this.#nodes.get(id as string) ?? this.#leaf);
  }

  /** Every record in the order of the file, and whether the current branch holds it. */
  *all(): Generator<[value: Value, isOnBranch: boolean]> {
    const branch = new Set<TreeNode<Value>>();
    for (let node = this.#leaf; node !== undefined; node = node.parent) branch.add(node);
    for (const node of this.#nodes.values()) yield [node.value, branch.has(node)];
  }
}
