import type { HostCall } from "@troupe/protocol";

/** A task, and the folder in which it works. */
export type Placement = Pick<HostCall, "taskId" | "folder">;

export interface Resource {
  close(): Promise<void>;
}

interface Holding {
  /** The tasks that have used the copy. A lone child works in its parent's. */
  tasks: Set<string>;
  resources: Map<unknown, Promise<Resource>>;
}

/** What each copy has of its own, such as ports and servers: opened on first use, and closed with its last task. */
export class CopyResources {
  readonly #byRoot = new Map<string, Holding>();

  get<Kind extends Resource>({ taskId, folder }: Placement, key: unknown, open: () => Promise<Kind>): Promise<Kind> {
    const holding: Holding = this.#byRoot.get(folder.root) ?? { tasks: new Set(), resources: new Map() };
    this.#byRoot.set(folder.root, holding);
    holding.tasks.add(taskId);
    const resource = holding.resources.get(key) ?? open();
    holding.resources.set(key, resource);
    resource.catch(() => holding.resources.delete(key));
    return resource as Promise<Kind>;
  }

  async release(taskId: string): Promise<void> {
    const closing: Promise<Resource>[] = [];
    for (const [root, { tasks, resources }] of this.#byRoot) {
      if (!tasks.delete(taskId) || tasks.size > 0) continue;
      this.#byRoot.delete(root);
      closing.push(...resources.values());
    }
    await Promise.allSettled(closing.map(async (resource) => (await resource).close()));
  }
}
