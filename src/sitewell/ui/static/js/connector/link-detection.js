// The fields that say how subpages are found: behind the gear, and in a source's settings.
import { Chips } from "./chips.js";

export class LinkDetection {
  #fields;
  #click;

  constructor(container) {
    this.#fields = container.elements;
    this.#click = new Chips("click", container);
  }

  write({ depth, timeout, click, respect_robots }) {
    this.#fields.depth.value = depth;
    this.#fields.timeout.value = timeout;
    this.#fields.respect_robots.checked = respect_robots;
    this.#click.values = click;
  }

  /** Check the form's validity afterwards: a tag that was still being typed is taken in here. */
  read() {
    const { depth, timeout, respect_robots } = this.#fields;
    this.#click.commit();
    return {
      depth: depth.valueAsNumber,
      timeout: timeout.valueAsNumber,
      click: this.#click.values,
      respect_robots: respect_robots.checked,
    };
  }
}
