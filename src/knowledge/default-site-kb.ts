/** Tips for the model, and the pages that they apply to. */
export interface SiteRule {
  /** A host (subdomains included) with an optional path prefix, a part of a path, or `*` for every site. */
  domain: string;
  /** A CSS selector that must match a visible element. @default on any page */
  selector?: string;
  rules: string[];
}

const widget = (selector: string, ...rules: string[]): SiteRule => ({ domain: "*", selector, rules });
const site = (domain: string, ...rules: string[]): SiteRule => ({ domain, rules });

export const DEFAULT_SITE_RULES: SiteRule[] = [
  widget(
    "#onetrust-banner-sdk, #CybotCookiebotDialog, #didomi-notice, .cc-window, #usercentrics-root",
    "A consent banner lies over this page and can swallow clicks. Answer it first, with the choice that allows least.",
  ),
  widget(
    ".select2-container, .chosen-container, .choices, .ts-wrapper",
    "A drop-down here is drawn by script. Open it, type part of the option into its search box, and click the match.",
  ),
  widget(
    ".flatpickr-input, .hasDatepicker, .react-datepicker-wrapper, .ant-picker",
    "A date field here has its own calendar. Try typing the date in the form that the field shows, and check what it keeps. Page through the calendar only if it is read-only.",
  ),
  widget(
    ".ag-root, .MuiDataGrid-root, .tabulator, .handsontable, .slick-viewport",
    "This grid draws only the rows and columns in view, so a row that you cannot find may still exist. Use its filter.",
    "To edit a cell of the grid, double-click it, and press Enter or Tab to keep the value.",
  ),
  widget(
    ".dataTables_wrapper, .dt-container",
    "This table shows one page of rows at a time. Its search box looks through all of them, and its footer gives their number.",
  ),
  widget(
    ".ql-editor, .ProseMirror, .ck-editor__editable, .tox-tinymce",
    "This is a rich-text editor. Click into its text before you type, and read it back before you save.",
  ),
  widget(
    ".dropzone, .filepond--root, .uppy-Root",
    "Files begin to upload here as soon as they are attached. See that each is listed as done before you send the form.",
  ),
  widget(
    ".g-recaptcha, .h-captcha, .cf-turnstile",
    "This page checks for a person. Do not try to solve that check: if it stops you, ask the person who gave the task.",
  ),
  widget(
    ".o_web_client",
    "This is Odoo. A form is saved when you leave it, so use Discard to drop a change. A list has default filters, shown in its search bar, that may hide the record.",
  ),
  widget(
    ".sapUiBody",
    "This is a SAP Fiori app. A list stays empty until Go is pressed, and a form's errors are behind the message button in its footer.",
  ),
  site(
    "*.lightning.force.com",
    "The search box at the top finds any record by name. A lookup field keeps only a value that was picked from its list.",
  ),
  site(
    "*.app.netsuite.com",
    "Prefix a global search with the first letters of the record's type and a colon, as in ven: for vendors. A line of a sublist counts only once Add or OK is pressed.",
  ),
  site("go.xero.com", "Save keeps a bill or an invoice as a draft. Only Approve enters it in the books."),
  site(
    "*.qbo.intuit.com",
    "A form's Save button remembers its last variant, which may be Save and send. Read it before you press it.",
  ),
  site(
    "dashboard.stripe.com",
    "The search box takes an id, an email address or an amount. Check whether the page says that it shows test data.",
  ),
  site(
    "*.atlassian.net",
    "A Jira issue is at /browse/ followed by its key. Many of its fields are saved one by one, as each is confirmed.",
  ),
  site(
    "docs.google.com/spreadsheets",
    "The cells are a picture, and not in the outline. Type a cell's address into the name box to go there, and read its content in the formula bar. Every edit is saved at once.",
  ),
  site(
    "mail.google.com",
    "The search box takes from:, subject:, after:YYYY/MM/DD and has:attachment, which is quicker than paging.",
  ),
  site(
    "google.com/travel",
    "Pick a place from the list of suggestions after typing it. Prices go on arriving for some seconds after the list appears.",
  ),
  site(
    "github.com",
    "Lists of issues and pull requests take filters in the address, as in /issues?q=is:open+label:bug.",
  ),
  site(
    "*.booking.com",
    "The results page takes ss, checkin and checkout (YYYY-MM-DD) and group_adults in its address, which spares the calendar.",
  ),
  site(
    "amazon.com",
    "Results marked Sponsored are advertisements. A price belongs to the variant and the seller that are selected. Buy Now can order at once.",
  ),
  site("*.wikipedia.org", "An article is at /wiki/ followed by its title, with underscores for spaces."),
];
