// The fields that say how subpages are found: behind the gear, and in a source's settings.
import { Chips } from "../settings/chips.js";
import { Patterns } from "../settings/patterns.js";

export class LinkDetection {
  #fields;
  #click;
  #patterns;

  constructor(container) {
    this.#fields = container.elements;
    this.#click = new Chips("click", container);
    this.#patterns = new Patterns(container);
  }

  write(settings) {
    this.#fields.depth.value = settings.depth;
    this.#fields.timeout.value = settings.timeout;
    this.#fields.respect_robots.checked = settings.respect_robots;
    this.#click.values = settings.click;
    this.#patterns.write(settings);
  }

  /** Check the form's validity afterwards: a tag that was still being typed is taken in here. */
  read() {
    const { depth, timeout, respect_robots } = this.#fields;
    return {
      depth: depth.valueAsNumber,
      timeout: timeout.valueAsNumber,
      click: this.#click.values,
      respect_robots: respect_robots.checked,
      ...this.#patterns.read(),
    };
  }
}
