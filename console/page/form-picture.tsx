import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Proposal } from "../../src/loop/requests.js";
import { Cropped } from "./proposal.js";

/** A form that is wider than the card fits it at first. A tap shows it at its own size, to be moved with a finger. */
export function FormPicture(props: { src: string; alt: string; crop: NonNullable<Proposal["crop"]> }): JSX.Element {
  const [zoomed, setZoomed] = useState(false);
  const toggle = () => setZoomed(!zoomed);
  return (
    <>
      <div class={`shot cropped${zoomed ? " zoomed" : ""}`} onClick={toggle} tabIndex={zoomed ? 0 : undefined}>
        <Cropped {...props} />
      </div>
      <p class="row small">
        <button class="quiet" aria-pressed={zoomed} onClick={toggle}>
          Zoom
        </button>
        <a class="push" href={props.src} target="_blank">
          The whole page
        </a>
      </p>
    </>
  );
}
