import { ADMIN, personsBrowser } from "../test/support/console.js";

export async function timed(work) {
  const began = performance.now();
  const value = await work();
  return { ms: performance.now() - began, value };
}

/** Of an odd number of values. */
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Five times the seconds from asking for a page of the console until the first `image` in it has been drawn. */
export async function timeToShow(scope, url, path, image) {
  const page = await (await personsBrowser(scope)).open(`${url}/workers#token=${ADMIN}`);
  await page.getByRole("heading", { name: "Workers" }).waitFor();
  const seconds = [];
  for (let round = 0; round < 5; round++) {
    const { ms } = await timed(async () => {
      await page.goto(url + path, { waitUntil: "commit" });
      await page
        .locator(image)
        .first()
        .evaluate((element) => element.decode());
    });
    seconds.push(ms / 1000);
  }
  return seconds;
}
