import { startGitea } from "../../test/apps/gitea.js";

const REPOSITORY = "back-office";

const usualRecords = () => ({
  labels: [
    { name: "invoice", color: "0052cc" },
    { name: "facilities", color: "009800" },
    { name: "urgent", color: "e11d21" },
  ],
  milestones: [{ title: "Year-end close", state: "open", due: "2031-12-19" }],
  issues: [
    { title: "Renew the lift service contract", state: "open", body: "It runs out in May.", labels: ["facilities"] },
    { title: "Pay Ridgeline Freight for March", state: "open", body: "Pallet deliveries.", labels: ["invoice"] },
    { title: "Replace the toner in the post room", state: "open" },
    { title: "Pay Ridgeline Freight for February", state: "closed", labels: ["invoice"] },
  ],
});

/** Gitea, with one private repository that an office uses as its list of things to do. */
export async function openGitea(t, seed) {
  const gitea = await startGitea(t);
  const records = usualRecords();
  seed?.(records);
  await gitea.api("POST", "/user/repos", { name: REPOSITORY, private: true });
  const repository = (method, path, body) => gitea.api(method, `/repos/${gitea.user}/${REPOSITORY}${path}`, body);
  await write(repository, records);
  return {
    startUrl: `${gitea.url}/user/login`,
    briefing:
      `Sign in to Gitea as ${gitea.user}, with the password ${gitea.password}. ` +
      `Our to-do list is the issues of the repository ${REPOSITORY}.`,
    policy: { safeToRepeat: ["gitea"] },
    read: () => read(gitea, repository),
  };
}

async function write(repository, { labels, milestones, issues }) {
  const [labelIds, milestoneIds] = [new Map(), new Map()];
  for (const label of labels) labelIds.set(label.name, (await repository("POST", "/labels", label)).id);
  for (const { title, state, due } of milestones) {
    const { id } = await repository("POST", "/milestones", { title, state, due_on: due && `${due}T23:59:59Z` });
    milestoneIds.set(title, id);
  }
  for (const issue of issues) {
    const { number } = await repository("POST", "/issues", {
      title: issue.title,
      body: issue.body,
      closed: issue.state === "closed",
      labels: issue.labels?.map((name) => labelIds.get(name)),
      milestone: milestoneIds.get(issue.milestone),
    });
    for (const body of issue.comments ?? []) await repository("POST", `/issues/${number}/comments`, { body });
    for (const { name, text } of issue.attachments ?? []) {
      const form = new FormData();
      form.set("attachment", new Blob([text]), name);
      await repository("POST", `/issues/${number}/assets`, form);
    }
  }
}

async function read(gitea, repository) {
  const repositories = await everyPage((page) => gitea.api("GET", `/user/repos?page=${page}`));
  // An agent that renames or deletes the repository fails its task, and must not stop the run.
  const present = repositories.some(({ name, has_issues }) => name === REPOSITORY && has_issues);
  const list = (kind) => (present ? everyPage((page) => repository("GET", `/${kind}?state=all&page=${page}`)) : []);
  return {
    repositories: repositories.map((each) => ({
      name: each.name,
      description: each.description,
      private: each.private,
    })),
    labels: (await list("labels")).map(({ name, color, description }) => ({ name, color, description })),
    milestones: (await list("milestones")).map(({ title, state, description, due_on }) => {
      return { title, state, description, due: due_on?.slice(0, 10) };
    }),
    issues: await Promise.all((await list("issues")).map((issue) => readIssue(gitea, repository, issue))),
  };
}

async function readIssue(gitea, repository, issue) {
  const comments = await repository("GET", `/issues/${issue.number}/comments`);
  const assets = [issue, ...comments].flatMap((each) => each.assets ?? []);
  return {
    title: issue.title,
    state: issue.state,
    body: issue.body,
    labels: issue.labels.map(({ name }) => name),
    milestone: issue.milestone?.title,
    assignees: issue.assignees?.map(({ login }) => login),
    due: issue.due_date?.slice(0, 10),
    comments: comments.map(({ body }) => body),
    attachments: await Promise.all(
      assets.map(async ({ name, uuid }) => ({ name, text: String(await gitea.attachment(uuid)) })),
    ),
  };
}

async function everyPage(fetchPage) {
  const items = [];
  for (let page = 1; ; page++) {
    const more = await fetchPage(page);
    if (more.length === 0) return items;
    items.push(...more);
  }
}
