import { CdpConnection, CDPTab, CustomAdapter, launchChrome, Session } from "perdure";

const chrome = await launchChrome();
const connection = await CdpConnection.connect(chrome.wsUrl);
const session = new Session({
  tab: new CDPTab(connection.mainSession()),
  adapter: new CustomAdapter(process.env.PERDURE_MODEL, process.env.PERDURE_BASE_URL),
});
const { status } = await session.run({ instruction: "Pay invoice A-1, for 100.", startUrl: process.env.ERP_URL });
console.log(status);
await chrome.kill();
