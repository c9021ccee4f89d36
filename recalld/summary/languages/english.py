CUES = {
    "opener": """
        ^ok | ^okay | ^yes | ^yeah | ^yep | ^also | ^and | ^but | ^so | ^then | ^please | ^just | ^oh | ^hmm | ^well
        ^btw | ^by the way | ^now | ^great | ^cool | ^good | ^alright | ^hey | ^hi | ^hello | ^right | ^sure | ^first
        ^can you | ^could you | ^can we | ^could we | ^would you | ^let's | ^lets | ^yup | ^thanks | ^next | ^oh and
    """,
    "chore": """
        commit | commits | push | pr | prs | pull request | draft | merge | continue | go on | go ahead | carry on
        proceed | keep going | resume | try again | do it | yes | yep | yeah | y | ok | okay | sure | thanks | thank you
        lgtm | looks good | sounds good | changes | please | next | go | done | where we left off | where were we
        pick up | great | nice | perfect | cool | everything | stage | fix it | rebase | main | branch | create a pr
        open a pr | make a pr | create pr | review comments | pr comments | conflicts | have a look | let's look
        run the tests | run tests | open a draft pr | create a draft pr | retry$ | where you left off | from yesterday
        from last time | last time | yesterday | from before | keep working | get back to | back to it | with that
        the work | good morning | hi | hello | hey | left off | where we stopped | what's next | what now | what next
    """,
    "assent": """
        ^yes | ^yeah | ^yep | ^yup | ^sure | ^agreed | ^sounds good | ^nah | ^thank you | ^you are | ^you're | ^you were
        ^wrong
    """,
    "task": """
        ^add | ^implement | ^fix | ^write | ^create | ^build | ^refactor | ^make | ^set up | ^setup | ^migrate | ^remove
        ^rename | ^investigate | ^debug | ^design | ^port | ^upgrade | ^convert | ^rewrite | ^replace | ^update
        ^change | ^document | ^review | ^speed up | ^optimize | ^optimise | ^switch to | ^move | ^find out | ^figure out
        ^switch | ^extend | ^integrate | ^support | ^improve | ^extract | ^split | ^translate | ^enable | ^look into
        ^help me | i want to | i'd like to | i would like to | we need to | i need | let's work on | let's start
        lets start | let's add | let's build | let's fix | let's write | let's implement | let's move | can you add
        can you fix | can you implement | can you create | can we add | work on | ^let's review | we are reviewing
    """,
    "standing": """
        ^always | ^never | we always | we never | should always | should never | must always | must never | don't ever
        do not ever | never touch | never edit | never modify | never commit | never push | never use | always use
        always run | always write | from now on | going forward | ^in future | ^in the future | ^remember | keep in mind
        bear in mind | ^every time you | ^whenever you | as a rule | ^rule | house rule | ground rule*
        ^in this project | ^in this repo | at all times | under no circumstances | wherever we can | wherever possible
        whenever possible | by convention | our convention | directive | our policy | off limits | off-limits
        ^in this codebase | ever$ | you must never | you must always | you should never | you should always
        i always want | i never want | never ever | ^please remember | ^note for the future | for future reference
        in future sessions | is read-only | ^make it a habit | ^henceforth | from here on | from this point on
        in all future | ^each time you | ^any time you | ^anytime you | ^standing rule | ^hard rule | must never be
        should never be | we don't ever | one rule | new rule | rule for this
    """,
    "forbid": """
        ^don't | ^dont | ^do not | ^avoid | ^stop using | ^stop adding | must not | mustn't | should not | shouldn't
        we don't need | we dont need | no need to | don't want | dont want | do not want | we don't use | ^no more
        ^never | should never | must never | we never | not allowed | let's not | let's skip | don't ever | do not ever
        never touch | never edit | never modify | never commit | never push | never use | off limits | off-limits
        you must never | you should never | i never want | never ever | must never be | should never be | ^stay out of
        ^hands off | ^stay away from | ^keep out of
    """,
    "preference": """
        i prefer | we prefer | ^prefer | ^keep | ^only use | we use | must | ^leave | ^stick to | i like to | i hate
        i don't like it when | we only | we don't use | we do not use
    """,
    "wish": """
        should | need to be | have to be | needs to be | has to be | ^must | i want | i don't want | i dont want
        i'm fine | i'd like | should not | shouldn't | make sure | ^only | too much | too many | ^ensure | ^use a
        ^use an | ^use some | make it | is enough | is fine | will do | i'd rather | i'd prefer | we want to
        we also need to
    """,
    "choice": """
        ^use | let's use | lets use | we'll use | we will use | go with | going with | stick with | stick to | stay with
        ^switch to | let's switch | let's keep | lets keep | let's stay | lets stay | we decided | i decided | i chose
        we'll store | we'll stick | we'll go | we're using | we are using | we're going with | we are going with
        let's go with | lets go with | i'll go with | we should use | let's store | we'll keep | ^go back to
        let's go back to | ^switch back to | ^decision | we chose | we've decided | i've decided | we picked | settle on
        ^let's pick
    """,
    "reversal": """
        ^no | ^nope | ^actually | after all | instead | scratch that | forget that | changed my mind | change of plan*
        on second thought* | no longer | anymore | any more | can now | may now | is fine now | it's fine to
        it's ok to | it's okay to | forget the rule | ^forget what | ^switch to | let's switch | ^you can | ^you may
        fine to | instead of | hmm, no | wait, no | ^go back to | let's go back to | ^switch back to | change of heart
        second thoughts | ^ignore what | ^disregard | i was wrong | lift the | is lifted | no, wait | ^forget | no wait
    """,
    "general": """
        any | anything | anywhere | all | every | everywhere | each | in this codebase | in this project | in this repo
        in this repository | should always | we use | must not | i prefer | we prefer | in general | generally | we only
        we don't use | we do not use | before every | after every
    """,
    "hedge": """
        maybe | perhaps | i think | i guess | i wonder | ^if | if you | let's say | let's not | let's skip | no need to
        we don't need | we dont need | don't want | dont want | do not want | ^just | don't bother | necessar*
        probably | now$ | first$ | quickly | wait | while you | yet | to find | to check | to see | to look | to figure
        branch$ | the answer | your answer | i'd go with | switch to the | ^unless
    """,
    "once": """
        for now | this time | right now | today | just this | this once | for the moment | at the moment | in this pr
        for this one | for this task | this commit | this session | a moment | afterwards | don't forget
        for this change | this one | for this run | for this fix | for this test | for this bug | this turn | this round
        in this case | temporarily | just once | until i | before you start | when you're done | when done
        when you are done | once you're done | ^wait$
    """,
    "shift": """
        ^now | ^next | new task | new topic | another thing | something else | moving on | move on to | unrelated
        different topic | separately | switching gears | switch gears | ^forget that | different task | switching topic*
        change of topic | ^new thing | ^next task | ^next up | ^on to | ^onto | different thing | different question
        other topic | another topic | another task | something different | new feature | let's move on | let's move to
        ^leave that | ^park that | change of subject | changing topic* | changing the subject | let's work on
        ^forget the
    """,
    "request": "please | can you | could you | can we | let's | lets | ^why | ^debug | ^thoughts",
    "paste": """
        here is | here's | here are | this | these | following | below | says | said | wrote | got | output | log | logs
        error* | feedback | comment* | review | email | message | readme | issue | ticket | doc | docs | from | paste*
        seeing | showing | console
    """,
    "errand": """
        ^run | ^do | ^open | ^reply | ^respond | ^delete | ^log | ^mark | ^commit | ^push | ^give | ^squash | ^bump
        ^use | ^sign | ^tag
    """,
    "workflow": """
        commits | commit message* | issue | ticket | test | tests | changeset | changelog | docs | documentation
        readme | plan | branch | worktree | release | version | description | verify | formatter | linter
    """,
    "upkeep": """
        commit | committing | push | pushing | rebase | merge | merging | merge conflict* | pr | pull request
        create a pr | open a pr | make a pr | create pr | open a draft pr | create a draft pr | review comments
        pr comments | review feedback | lint | ci | changelog | parent branch | proceed | ready to merge
        ready for merge | ready to commit | ready for commit | ready to push | merge it | not pushed | not committed
        unpushed | linting
    """,
    "sharing": """
        push | pushed | pushing | unpushed | not pushed | ready to push | pr | pull request | open a pr | create a pr
    """,
    "later": """
        for later | do that later | do it later | handle later | to it later | until later | postpone* | follow-up pr
        follow-up issue | future work | separate task | separate pr | can wait | backlog | left for | another day
        tomorrow | next session | open questions | deferred to | is deferred | are deferred | as a follow-up
        for a follow-up | in a follow-up | worth a follow-up | file a follow-up
    """,
    "announce": """
        ^let me | ^i'll | ^i will | ^let's | ^i'm going to | ^i need to | ^next i | ^next i'll | ^i'm now | ^i also need
        ^need to | ^now update | ^now add | ^now check | ^now also | ^now running | ^now run | ^now fix | ^now remove
        ^now drop | ^now for | ^now to
    """,
    "step": """
        next step* | ^next | ^next i | ^next i'll | next up | what's next | ^remaining | remaining steps
        remaining work | remaining tasks | what remains | remains to | what's left | still need* | still to
        still has to | still have to | left to do | ^to do | ^todo | not yet | hasn't been | you need to
        you'll need to | you will need to | you may want to | you might want to | you should | you can test
        ready to merge | ready for merge | ready for review | ready to commit | ^once you | is still open | waiting for
        need your | ^please | ^try it | should pass now | should now pass | in progress | must change | untested
        not tested | didn't run | did not run | couldn't run | could not run | yet$ | let me know which | ^then run
        ^try again | ^try running | ^still open | exists yet | yet for | not done | partially done | partial$
        outstanding | still open | ready to push | ready for commit | next logical step | before merge | before merging
        worth running | worth a separate | not been run | re-run your | ^retry | ^rerun | to address | should fix
        must fix | action items | you'll need | when you're ready | unpushed | not pushed | not committed | when ready
        open items | merge it | still left | ^left to | we need to | needs to be done | yet to be | not implemented
        not wired | ^after that | ^pending | is pending | are pending | ^open item* | ^follow-up* | still missing
        i haven't | we haven't | haven't been | i have not | have not been | still remain* | worth a look
        i didn't get to | i did not get to | ^restart the | ^restart your | ^re-run the | just run the | when run
        worth checking | worth testing | needs testing | need to be verified | to be confirmed | unverified
        not verified | i couldn't test | i couldn't verify | wasn't able to | was not able to
    """,
    "offer": """
        want me to | should i | shall i | would you like | do you want | want to | which | or should | ready to
        your call
    """,
    "options": """
        option* | possible fix* | alternative* | either | approaches | choices | suggest* | recommend* | propos*
        whether you want | want to
    """,
    "proposal": """
        we could | we can | i could | i can | should | i'd | i would | the fix | simplest | suggest* | recommend*
        seems right | right move | lean toward*
    """,
    "pleasantry": "anything else | let me know if | what would you like | how can i help | feel free | make sense$",
    "done": """
        done | fixed | committed | pushed | merged | implemented | completed | complete | resolved | added | created
        removed | deleted | updated | released | published | pass | passes | passed | passing | works | renamed
        finished | deployed | wrote | written | fixes applied
    """,
    "green": """
        tests pass | tests passed | tests are passing | tests passing | tests now pass | checks pass | checks passed
        ci is green | ci passed | all green | all pass | now passes | it works now | now it works | this worked
        suite passes | suite is green | tests are green | suite now passes | test passes | test now passes
        build passes | build is green
    """,
    "decision": """
        decided | chose | i reverted | on purpose | didn't help | dead end | ruled out | gave up | in favor of
        in favour of | by design | opted | turned out not | i went with | i tried | we tried | settled on
        intentionally | deliberately | is intentional | intentional$ | is deliberate | but it didn't work
        but that didn't work | didn't work because | did not work because | won't work because | i abandoned
        we abandoned | doesn't work because
    """,
    "decisions": "decisions | decision$ | rationale | trade-offs | tradeoffs",
    "contrast": """
        instead of | rather than | no longer | unchanged | workaround | trade-off | tradeoff | i recommend | can't be
        cannot be | backward compat* | backwards compat* | chosen
    """,
    "cause": """
        because | root cause | the cause | caused by | the issue is | the issue was | the problem | the bug | the fix
        due to | since | so that | which means | key insight | turns out
    """,
    "constraint": """
        requires | must | only | never | always | now | default* | note | important | should | rule | rules
        convention* | policy | lesson*
    """,
    "trouble": """
        fail* | broken | blocked | blocker* | flaky | crash* | error* | timeout* | bug | timed out | missing
        regression | still fail* | merge conflict*
    """,
    "lingering": "pre-existing | preexisting | known issue* | still fail* | still broken | known limitation*",
    "verification": "verification | verify | testing | test plan | validation",
    "manual": "manual* | visual* | in the browser | ^open | ^click | ^navigate | ^visit | ^select | ^upload",
    "background": "context | goal* | problem | overview | summary | background | objective | purpose | why",
    "passing": """
        currently | right now | at the moment | so far | to be committed | needs to be committed | need your
        uncommitted | not committed | not yet committed | unstaged | staged | is running | are running | still running
        ready to commit | ready for commit | ready to push | ahead of origin | ready to merge | ready for merge
        unpushed | not pushed
    """,
    "filler": """
        here's | here is | here are | summary | what changed | what was done | what i did | changes made | changes
        all done | done | perfect | great | excellent | good question | good point | good call | good catch | got it
        you're right | you're absolutely right | makes sense | sure | understood | exactly | files modified | overview
        files changed | modified | implementation | implemented | complete | everything | a quick | context | result*
        i have | picture | i see | key changes | details | what was | changed | made | good | looks good | i can
        current state | interesting | successful* | includes | status | thorough | understanding | good news
    """,
    "routine": """
        tests pass | tests passed | checks pass | pass | passes | passed | passing | tests | lint | linter | linting
        typecheck* | build | clean | green | committed | commit | pushed | working tree | pre-commit | hook* | remote
        verification | succeed* | created | branch | files
    """,
    "anaphor": """
        ^this | ^that | ^it | ^these | ^those | ^they | ^both | ^otherwise | ^it's | ^that's | ^they're | ^same | ^or
        ^it'll | ^which | ^either | ^its | ^their | ^there it | ^up to you | ^anyway | ^each has | ^each is
    """,
    "link": """
        ^so | ^but | ^and | ^then | ^however | ^instead | ^if so | ^if not | ^if it | ^if that | ^if they
        ^in that case | ^therefore | ^thus | ^because | ^the other | ^with that | ^after that | ^the latter
        ^the former | ^not that | ^good | ^got it | ^looking at | ^maybe | ^since | ^instead of | ^confirmed | ^yes
        ^right
    """,
    "pointer": "it | this | that | these | those | them | here | there | current | the same",
    "neutral": """
        don't know | dont know | don't think | dont think | don't see | don't understand | don't worry | don't get
        don't have | don't remember | not sure | no problem | no idea | no worries | should be fine | i never | i always
        should work | should have | remember when | remember what | no errors | no failures | 0 fail* | next.js
        error handling | nothing left to do | no longer fail* | must have | must be why | keep getting
        let's keep going | lets keep going | in this codebase | in this project | in this repo | in this repository
        next time | never seen | never saw | never got | never heard | never gets | never works | always fails
        always getting | always gets | fixed the pre-existing | fixed a pre-existing | fixed pre-existing | never mind
        don't you | always the same | what's next | make it | you should see | you should now
    """,
}
