"""The only words that a summary may hold. Names, codes and secrets cannot be told from other words by their shape."""

_THINGS = """
    abstract access account address admission agenda agreement allergy analysis announcement answer application
    appointment approval article assessment assignment attachment attendance audit backup badge bag balance bank
    battery bid bike bill birthday board boarding book booking bottle box branch bread breakfast brief brochure budget
    bug build bus cab cable cake calendar camera campaign candidate car card case catering certificate change chapter
    charger chart checklist checkup cheque child claim class cleaning client clinic clothes code college comment
    committee complaint computer conference consent contact contract copy cost course cover credit customer data
    database date deadline decision deck delivery demo dentist deposit design desk details diagram dinner direction
    discussion doctor document dog donation door draft drawing driver dues electrician electricity email emergency
    entry equipment error essay estimate evaluation event exam expense experiment extension fare fee feedback figure
    file flat flight folder food form fridge fuel fund game gas gate gift grade grant groceries group guest gym
    handout headcount help holiday home homework hospital hostel hotel house image incident input inspection insurance
    internship interview inventory invitation invite invoice issue itinerary job journal jury key kids lab landlord
    laptop launch laundry lease leave lecture lesson letter library licence license link list loan location login logo
    luggage lunch maintenance manuscript marks material medicine meeting membership memo menu milk minutes model money
    mortgage notebook notes notice number offer office opinion order outage outline package page paper paperwork
    parcel parking party passport password patch payment payroll permission permit petrol phone photo pickup picture
    plan plumber policy poll portfolio poster practical practice prescription presentation price printer printout
    problem profile project proof proposal prototype purchase question questionnaire quiz quotation quote receipt
    recommendation record recording reference refund registration rehearsal reimbursement release renewal rent repair
    report request requirement research reservation response result resume revision ride roadmap room roster salary
    sample scan schedule scholarship school screenshot script section seminar server service session sheet shift
    shipment shopping signature site sketch slides slot solution specification spreadsheet statement status stock
    submission subscription summary supplies survey syllabus table task tax taxi team template test thesis ticket
    timesheet timetable topic train training transcript travel trip tuition tutorial umbrella uniform vaccine
    vegetables vendor venue version video visa visit viva wallet warranty water website wedding worksheet workshop
"""
_DEEDS = """
    add advise apply approve arrange ask attend borrow bring buy call cancel check choose clean collect come complete
    confirm decide deliver deploy discuss download edit explain feed fetch fill finalise finalize finish fix forward
    join lock meet merge move pack pay pick prepare print provide read register remind remove renew reply reschedule
    respond return review revise rsvp send share sign submit talk transfer update upload verify vote write
"""
_TIMES = """
    today tonight tomorrow morning afternoon evening weekend monday tuesday wednesday thursday friday saturday sunday
    urgent
"""

THINGS = frozenset(form for word in _THINGS.split() for form in (word, f"{word}s"))
DEEDS = frozenset(_DEEDS.split())
TIMES = frozenset(_TIMES.split())
KEY_WORDS = THINGS | DEEDS | TIMES
