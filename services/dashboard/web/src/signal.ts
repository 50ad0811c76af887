import { useLayoutEffect, useState } from "preact/hooks";

/** A value that lives outside any component, and redraws those that use it. */
export class Signal<T> {
  private listeners = new Set<() => void>();

  constructor(public value: T) {}

  set(value: T): void {
    this.value = value;
    for (const listener of this.listeners) listener();
  }

  use(): T {
    const [, redraw] = useState({});
    useLayoutEffect(() => {
      const listener = () => redraw({});
      this.listeners.add(listener);
      return () => this.listeners.delete(listener);
    }, [this]);
    return this.value;
  }
}
