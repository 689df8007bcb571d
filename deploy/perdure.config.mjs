export default {
  // PERDURE_MODEL in agents.env makes the agent "default". Add your own here.
  agents: {},
  // Chromium's own sandbox needs rights that the containers are not given, so each container is the sandbox.
  worker: { slots: 4, browser: { type: "local", args: ["--no-sandbox"] } },
};
