import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Proposal } from "../../src/loop/requests.js";
import { Shot } from "./controls.js";

/** A form that is wider than the card fits it at first. A tap shows it at its own size, to be moved with a finger. */
export function FormPicture(props: { src: string; alt: string; crop: NonNullable<Proposal["crop"]> }): JSX.Element {
  const [zoomed, setZoomed] = useState(false);
  const [lost, setLost] = useState(false);
  if (lost) return <Shot {...props} />;
  const toggle = () => setZoomed(!zoomed);
  const [left, top, right, bottom] = props.crop.box;
  const [width, height] = [right - left, bottom - top];
  return (
    <>
      <div class={`shot cropped${zoomed ? " zoomed" : ""}`} onClick={toggle} tabIndex={zoomed ? 0 : undefined}>
        <svg
          role="img"
          aria-label={props.alt}
          viewBox={`${left} ${top} ${width} ${height}`}
          width={width}
          height={height}
        >
          <image href={props.src} width={props.crop.width} height={props.crop.height} onError={() => setLost(true)} />
        </svg>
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
