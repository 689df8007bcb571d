import assert from "node:assert/strict";
import { test } from "node:test";
import { explain, scenarioOf, simulate } from "./simulate.js";
import { ALL_ON, RULE_NAMES } from "./switches.js";
import { play } from "./world.js";

test("a slice of the simulation breaks no invariant", async () => {
  const { totals, failure } = await simulate({ faults: 600, seed: 1 });
  assert.equal(failure && (await explain(failure)), undefined);
  assert.ok(totals.payments > totals.runs);
  for (const way of ["questions", "found", "quoted", "verified"]) assert.ok(totals[way] > 0, way);
});

test("a payment that the receipts page lacks for the owner's time is sent again", async () => {
  const { counts, broken } = await play(scenarioOf(36603183), ALL_ON);
  assert.deepEqual([broken, counts.resent > 0], [undefined, true]);
});

/**
 * The seeds are of runs that need the rule, so that no search is needed. After a change to the scenarios, this prints a
 * new one: npm run simulate -- --off RULE
 */
const NEEDED = {
  copy: [302988898, "twice"],
  doubt: [1129353048, "twice"],
  likeDoubt: [3337878820, "twice"],
  out: [224395925, "twice"],
  arrivedAgain: [4228546768, "lost"],
  answered: [3027450565, "twice"],
  reworded: [3337878820, "twice"],
  queued: [690145785, "no progress"],
  doubled: [1236477327, "twice"],
  reload: [1297989121, "twice"],
  memory: [1129353048, "twice"],
  unseen: [2291121045, "lost"],
  finish: [70837908, "false success"],
  count: [1586005467, "false receipt"],
  rivals: [1687692204, "false receipt"],
};

for (const off of RULE_NAMES) {
  test(`without the rule "${off}", the simulation fails`, async () => {
    const [seed, invariant] = NEEDED[off];
    assert.equal((await simulate({ faults: 1, seed })).failure, undefined);
    assert.equal((await simulate({ faults: 1, seed, off })).failure?.broken.split(":")[0], invariant);
  });
}

const HARD_RUNS = {
  "a press that puts back into the outbox what an equal one has just sent": 1479763832,
  "an amount that equals the id of a record in the outbox": 1932878047,
  "a retry for a row whose tick was taken out": 3678624610,
  "a timer for a row whose tick was taken out": 2235723196,
  "send_again after a refusal that named only a count of clicks": 2944201524,
  "an outbox that sends the old wording after a resend": 3617580316,
  "an outbox that is emptied after another button of the form": 2757469809,
  "a retry while the next bill is typed": 985234770,
  "a reload that a person has allowed": 2020448887,
  "a write that the page gives up while it waits for another task": 2036795397,
  "a write that has waited for one answer, and then meets another": 3390108300,
  "an earlier task's check and payment, settled by one answer": 3752363058,
  "an impatient page behind a search that is never answered": 3991143073,
  "an outbox's retry that has two values in common with the next bill": 1967843544,
  "an outbox's retry that comes just before a new press's own request": 938493529,
  "a timer whose request was given up while it waited for another task": 173289425,
  "a row's request that is given up as its answer comes": 2043517654,
  "send_again after a refusal that named one row of two": 3741412084,
  "an outbox with a row that an earlier task has paid": 2852722562,
  "an answer that comes during a wait, while another task waits for it": 298506500,
  "a payment that was once refused as a repeat of its own check": 3431497072,
  "a payment in doubt whose check is still out": 86687992,
  "a check in doubt whose payment is still out": 936860940,
  "send_again for a search, while the page retries a payment": 3597404425,
  "a slow press that goes on after another control has paid": 1223909331,
  "a sign-in that a later request has caused": 2883585072,
  "a rejection that the next press wipes out": 2210392805,
  "a rejection that a timer wipes out": 1768713984,
  "a rejection of one row that a later row's receipt replaces": 4244395928,
  "a rejection that comes while an action waits for another write": 712480693,
  "a rejection that a dialog hides": 1381714857,
  "a tool's call that is lost, and another for the next bill": 1681056265,
  "a tool's call that fails, under a model that claims success": 2157344737,
  "a twin's record, after a write that the site turned away": 1687692204,
  "a quote of a twin's record, beside an older one": 2946858456,
  "a quote of another ticked row's record": 2478236243,
  "a quote of an earlier record for a search": 4070030264,
  "a rejection in answer to a reload": 1270365061,
  "a count of clicks after a refused payment": 3723316232,
  "a lost payment that a twin has made since": 4072700450,
  "a question that has become moot during the model's look": 3820601230,
  "several held writes whose questions are put off in turn": 475493628,
  "an outbox that is emptied after the last doubt is settled": 2152253419,
  "a page's first retry during a new press": 1732609898,
  "a payment that is refused after send_again, and that a twin then makes": 309659507,
  "an outbox's try for the last record, with the memo of the next": 874151053,
  "a timer's payment that is lost after the finish": 1405218246,
  "an outbox's try for the last record, just after send_again": 767627111,
  "a row's retries, when its first try waited for another task in vain": 2166472483,
  "a lost search, typed for a payment that had arrived already": 237395565,
  "an outbox that keeps a payment whose copy was dropped": 3305462661,
  "a question about a count of clicks, after the browser was lost": 1044754481,
  "a lost check after send_again, when the first payment turns out to have arrived": 4161198878,
  "an outbox's refused try, restored after a newer try was booked": 452271931,
  "a slow press's payment that is put down to another control": 4243257586,
  "an outbox's try of a payment that was settled while it was still out": 36737806,
  "two presses in other words that one answer releases": 2103653657,
  "a doubt that a twin has had answered, while a late list shows nothing": 3672985736,
  "a page that retries through every press, behind a payment with no answer": 1876747127,
  "a payment that leaves while a twin's count of clicks is looked for": 4293532203,
  "a wizard's lost first step, taken again while its payment was in doubt": 4171676824,
  "send_again for the second row, when the first is remembered as ticked": 2388406755,
  "a refusal after send_again for a count of clicks, and a twin's held payment": 876568232,
  "a rejection that a timer wipes out before the worker is killed": 1584441044,
  "a retry that is turned down behind a dialog, before the worker is killed": 2819587611,
  "a count of clicks that is held for a twin's, and then given up": 2469578971,
  "an outbox with a payment that could not be recorded": 1836224419,
  "an outbox with a payment that an earlier task could not record": 1419303688,
  "an outbox with a payment that waited for a twin": 3351040085,
  "an outbox that gets a payment through after the finish was refused": 358722185,
  "a rejection of one row, and a slow answer for the next": 3046554762,
  "an outbox's try with an old form number, just before the press's own": 1260366544,
  "an outbox's old wording, restored after the new one was answered": 1806081403,
  "a timer's payment that was held while the next bill was typed": 4093294272,
  "a record that the twin has made since by a shortcut": 2372590201,
  "a record that the twin has made by a shortcut, after it found none": 1116893528,
  "a write in other words that still waits when send_again allows another bill": 3714039697,
  "a payment that follows its slow check during the search for that check": 1260625050,
  "a lost payment that a twin has made since in other words": 3724250944,
  "a tool's lost call that a twin has made since in other words": 826852156,
  "a count of clicks that is held for a twin's when the worker is killed": 710994783,
  "an outbox's try that is turned down on a page that the model has opened": 2134499843,
  "a count of clicks before another press's form, which is turned down": 653423737,
  "a count of clicks before another press's form, which gets no answer": 3433601054,
  "a check before a form that gets no answer": 3404923567,
  "a count of clicks and a poll beside a payment that could not be recorded": 546771680,
  "a refused second try that is held for another row's doubt": 3004083979,
  "a count of clicks whose record is that of a shortcut's payment": 4141496263,
  "an outbox that puts a payment in doubt after the finish was refused": 3588368221,
  "a payment that waits for a twin while the next bill is typed": 1025548906,
  "a rejection that comes while the journal is asked about a press": 377130916,
  "an Update that leaves five minutes after it was paused": 3234953390,
  "a check that leaves five minutes after it was paused": 2054150058,
  "an outbox's call that falls into the time of typing": 1579259209,
  "a slow press's payment while another control waits for its dialog": 3335750544,
  "a row's refused check, when its payment has a receipt": 166659092,
  "an outbox's retries that fall into the typing of each reply": 3887762482,
  "an outbox with an unrecorded repeat of an answered payment": 1755959870,
  "a rejection of one row of several, behind a dialog": 2802995964,
  "an earlier task's payment that is settled for a count of clicks": 2028711361,
  "a payment that is let go while a person is asked about its check": 2130028980,
  "a fresh token for one row, when another row had been in doubt": 1283802261,
  "a row that is paid by a later press than the others": 3489260711,
  "a later row that several presses keep trying": 1381158541,
  "an answer that comes during a question, and a kill after that": 2965270462,
  "a lost check, when an earlier task's payment has arrived": 2199750523,
  "a draft that is answered after it was taken as absent": 3717707279,
  "a timer's payment, after an outbox's try has fallen into the time of typing": 331833855,
  "an outbox's payment that is refused on the way to the next bill": 2126616323,
  "a rejection that a timer wipes out while the model thinks, before a kill": 1290377519,
  "a lost count of clicks for a row that was paid with another": 2840577580,
  "an outbox's try for the last record, before the next record's timer": 2345721928,
  "a shortcut's lost count of clicks, when the button has paid since": 1273722937,
  "an outbox with a held payment that was released as its page was left": 1564680204,
  "a rejection behind a dialog, which the dialog's answer wipes out before a kill": 2714251963,
  "a shortcut's lost count of clicks, when the button's payment is listed late": 2250540331,
  "a check in doubt at the finish, whose payment is never answered": 1242294004,
  "a check that is answered after a person has called it absent": 1764487783,
  "a lost payment that a twin makes after it was held for long": 3436149930,
  "a lost Update, after which the outbox pays": 2054029096,
  "a count of clicks that is held for two rows of an earlier task": 3260742306,
  "retries of three rows that an earlier task has paid": 1343540024,
  "a payment that is turned down while a person is asked about its count of clicks": 4032483752,
  "a retry of a copy that was dropped while the first was out": 2777941334,
  "a count of clicks after send_again for one row, when another had been in doubt": 3882284256,
  "a second draft that a person allows, after a twin has found its own": 1843521183,
  "a quote of a twin's record, for a payment that could not be recorded": 2766592928,
  "a retry that is turned down behind the next press's dialog": 3555033334,
  "a lost search that was held while its payment went": 2709823652,
  "a form that is turned down, when a twin has paid with another memo": 2479950702,
  "an old press's payment that overtakes a new press's slow check": 840288316,
  "a twin's check whose payment leaves just before the check is taken as absent": 1170174710,
  "send_again after a refusal whose verdict was lost": 4043421788,
  "a check that is answered during the last look before the finish": 273701117,
  "a check that could not be recorded, beside an earlier press's payment": 2835266266,
  "lost searches, when a twin's payment is found to have arrived after a kill": 652073277,
  "a rejection that is drawn just after its answer was seen, before a kill": 1811476602,
  "a wizard that is begun again while its payment is not listed yet": 1876639521,
  "a model that insists on success, when only its twin has paid": 2791113250,
  "a row's repeat that the page gives up while it is judged": 969351844,
  "a repeated count of clicks, beside a row that was turned down": 3353504477,
  "a slow payment that follows its slow check, while the finish waits": 1592292434,
  "send_again after a running twin has found that its payment arrived": 2686962840,
  "an unrecorded payment's retry that falls into the ticking of its row": 1931520527,
  "an Update that is answered just before a payment meets a 401": 3952161944,
  "two presses that are held for a twin's check and for its payment": 2439448564,
  "a lost draft, after which the outbox pays the draft before it": 127036713,
  "a write that waits for an answer until its page is left": 1362473509,
  "a timer that sends its form after more has been typed": 189848344,
  "a twin's arrival, after the model has seen its own payment turned down": 2049745312,
  "an outbox's try for an earlier task's payment, during the press for the next bill": 379559418,
  "send_again after a refusal whose advice was lost with the browser": 2795438580,
  "an Update that is answered just before a form fails to load": 3803707956,
  "a poll that falls into the unticking of a paid row": 2313563863,
  "a refusal after a question, at an endpoint that has been slow": 3194484777,
  "a lost count of clicks, when a copy of its press's first row is dropped": 405523008,
  "a session that another task ends just after a redirect": 3786008943,
  "a payment that is held for a count of clicks, whose own payment then leaves": 756675699,
  "a check that is answered before an older payment meets a 401": 1492224584,
  "the tries of two timers that wait for a twin, and are let go together": 3652968035,
  "a page's retry that gets through after the model has heard that it failed": 1299895802,
  "a row that is turned down behind a dialog, and is then refused as a repeat": 163642169,
  "a twin's outcome that is seen during the search for another row": 3468419706,
  "a poll with the time in it, after an answer that could not be read": 451214953,
  "a search that is answered just before a form leads to a sign-in": 2540268299,
  "a rejection in answer to a reload of a wizard's last step": 482508907,
  "a question that is put off, and a workflow that then moves to a new run": 2250998089,
};
/** These need the traits of `variant`, which the runs above are played without. */
const HARD_VARIANTS = {
  "a poll with the form's number, while an outbox waits for its timer": 311249061,
  "a poll with the form's number, which an outbox has too": 1007387820,
  "a timer that pays by the id of an earlier press's record": 3936692221,
  "a slow check whose payment comes during the next press": 3947573978,
  "a refused payment by id, and another for the next record": 212861851,
  "two presses whose payments have the page's own number in common": 286499639,
  "a payment by id that follows its slow check during the search": 3316390164,
  "a check that is answered before a slow person's browser is given back": 3255235021,
  "an outbox that has taken a payment after its check, before a kill": 579167299,
  "an outbox's copy of a row's payment, on a second page after a kill": 1126176679,
  "an outbox's copy that falls into typing after a kill": 2015584990,
  "an outbox's first try for one bill, beside a copy for another": 3391788755,
  "an outbox's payment by id that gets through after a kill": 3111582433,
  "a restored outbox's retry, which is held with a new press's own request": 1899851552,
  "a restored outbox with two rows in doubt": 3442504927,
  "a twin that sees its payment's outcome while that is searched for": 2132515392,
  "a page's retry that is claimed in the store, and never recorded": 3084937637,
  "a payment that is lost after a twin's was turned down, and the twin has succeeded": 3997995969,
  "a restored outbox's try at a new address, in place of one that was absent": 2789920250,
  "an outbox that gets the first wording through, after the second was lost": 1482819067,
  "send_again for a stored press, when a shortcut has paid": 1131577938,
  "a row that is ticked while the outbox takes its payment": 3976310200,
  "a twin's count of clicks, when another button of its form has paid": 1292835330,
  "send_again for a check, when a shortcut has paid by its id": 2924109799,
};
const NO_RECEIPTS = { ledger: "none", older: "none", look: "gives up" };

for (const [name, seed] of Object.entries({ ...HARD_RUNS, ...HARD_VARIANTS }))
  test(`no invariant is broken by ${name}`, async () => {
    const scenario = { ...scenarioOf(seed), ...(name in HARD_RUNS && { variant: {} }) };
    for (const receipts of [scenario.receipts, NO_RECEIPTS])
      assert.equal((await play({ ...scenario, receipts }, ALL_ON)).broken, undefined);
  });

test("a seed gives the same story each time", async () => {
  const storyOf = async (seed) => (await play(scenarioOf(seed), ALL_ON)).story();
  for (const [seed] of Object.values(NEEDED)) assert.equal(await storyOf(seed), await storyOf(seed));
});

test("a failure shrinks to a story with one payment, and gives the command that shows it again", async () => {
  const [seed] = NEEDED.answered;
  const told = await explain((await simulate({ faults: 1, seed, off: "answered" })).failure);
  assert.match(told, new RegExp(`npm run simulate -- --faults 1 --seed ${seed} --off answered`));
  assert.equal(told.match(/THE SITE BOOKS/g).length, 2);
});
